//! Internal to Remuda: the EC2 provider.
