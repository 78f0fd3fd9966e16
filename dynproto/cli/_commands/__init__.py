"""A module for each command, named as the command is, in a folder for each job."""
