"""The Luigi graph, the shard store and the executor."""
