"""Everything that needs torch: the network, its data, its trainer and its export."""
