"""One writer for each kind of exported picture. Compression is light, to keep exports quick."""
