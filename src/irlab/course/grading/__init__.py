"""The teacher's side: lessons to hand out, and grades and feedback for what a class hands in."""
