"""Running a program for each command."""
