"""One machine of the fleet: its GPUs, and a supervised worker process for each. Nothing here touches CUDA."""
