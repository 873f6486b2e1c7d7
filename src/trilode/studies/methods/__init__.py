"""The methods of a study: ours, plug-ins, Python functions and outside programs."""
