"""Small MLPs trained on the CPU without torch. Each part is tested against its torch form."""
