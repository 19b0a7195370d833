"""An invented social world, for the demo, for benchmarks and for trying Kith out."""
