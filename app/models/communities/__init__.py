"""Community recommendations, and the topics behind them."""
