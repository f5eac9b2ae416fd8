"""The hardware model against measurements on silicon: `teesim reproduce validation`."""
