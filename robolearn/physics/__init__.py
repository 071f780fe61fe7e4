"""PyBullet behind the dynamics interface."""
