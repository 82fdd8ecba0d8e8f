"""What people read: the terminal views, the picture and the page."""
