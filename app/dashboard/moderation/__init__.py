"""The moderator's screen: accounts, appeals, waves, posts, the audit and the blocklist."""
