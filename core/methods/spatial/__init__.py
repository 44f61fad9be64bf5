"""Classification under spatially correlated noise: the plug-in rule and the field."""
