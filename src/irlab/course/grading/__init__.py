"""The teacher's side: from what a class handed in to grades and feedback."""
