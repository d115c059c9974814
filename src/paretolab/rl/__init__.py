"""The mathematics that learners share. A mask is True where an action is allowed."""
