"""The compiled rules: small functions on one record, shared by every env, bot and device.

They allocate nothing, raise nothing and trust their arguments. This package is internal.
"""
