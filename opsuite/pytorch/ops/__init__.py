"""Ops whose reference is a plain PyTorch function. PyTorch is imported only when one is used."""
