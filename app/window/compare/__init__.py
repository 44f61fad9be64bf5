"""The panel beneath the panes: the table of runs, and the selected run's figures and plots."""
