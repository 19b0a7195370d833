"""Mathematics on arrays. Nothing here sees a database, a clock or HTTP."""
