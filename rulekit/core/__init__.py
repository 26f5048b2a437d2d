"""What every layer needs: errors, notices, limits, threads, kernels, lists and partitions."""
