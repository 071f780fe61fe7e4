/**:
  ros__parameters:
    command_type: auto  # whichever the base subscribes to; or twist, or twist_stamped
    max_age: 0.3  # seconds after which odometry is stale
    speed_limit: 0.0  # m/s; 0 for none
    clearance: 0.0  # metres to keep from obstacles, beyond what the controller was trained to
    use_goal_heading: true
    # goal_tolerance: 0.25  # metres; by default as trained
    # lidar: [0.0, 0.0, 0.0]  # x, y and yaw of its mounting, in place of tf2's
    # lidar_upside_down: false  # with `lidar`, for one that hangs so
