"""Pictures of a learner's answer.

The picture of a wrong answer shows the failing input, with the mistake marked `!`.
"""
