"""What is published: a message for each post, and the forms that it is written in."""
