"""The menus, which between them define every command and its shortcut."""
