"""Pictures of a learner's answer.

That of a wrong one shows the failing input, with the mistake marked `!`.
"""
