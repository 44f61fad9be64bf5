"""Images too large to hold: decoded piece by piece to the disk, and written from there."""
