<?xml version="1.0"?>
<!-- A differential-drive robot; robolearn.physics.body fills in the numbers.
     The base frame is at axle height. The centre of mass lies near the floor, so that hard braking does not tip it.
     Wheels are spheres because Bullet's cylinders bounce. The casters clear the floor by a hair, so that the wheels
     carry the weight. -->
<robot name="robot">
  <link name="chassis">
    <inertial>
      <origin xyz="0 0 $mass_height"/>
      <mass value="$chassis_mass"/>
      <inertia ixx="$chassis_inertia" iyy="$chassis_inertia" izz="$chassis_inertia" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="0 0 $chassis_height"/><geometry>$chassis</geometry></collision>
    <visual>
      <origin xyz="0 0 $chassis_height"/><geometry>$chassis</geometry>
      <material name="paint"><color rgba="$colour"/></material>
    </visual>
  </link>

  <link name="left_wheel">
    <inertial>
      <mass value="$part_mass"/>
      <inertia ixx="$part_inertia" iyy="$part_inertia" izz="$part_inertia" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><geometry><sphere radius="$wheel_radius"/></geometry></collision>
    <visual>
      <origin rpy="1.5708 0 0"/><geometry><cylinder radius="$wheel_radius" length="$wheel_width"/></geometry>
      <material name="rubber"><color rgba="0.12 0.12 0.14 1"/></material>
    </visual>
  </link>
  <joint name="left_motor" type="continuous">
    <parent link="chassis"/><child link="left_wheel"/><origin xyz="0 $half_track 0"/><axis xyz="0 1 0"/>
  </joint>

  <link name="right_wheel">
    <inertial>
      <mass value="$part_mass"/>
      <inertia ixx="$part_inertia" iyy="$part_inertia" izz="$part_inertia" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><geometry><sphere radius="$wheel_radius"/></geometry></collision>
    <visual>
      <origin rpy="1.5708 0 0"/><geometry><cylinder radius="$wheel_radius" length="$wheel_width"/></geometry>
      <material name="rubber"><color rgba="0.12 0.12 0.14 1"/></material>
    </visual>
  </link>
  <joint name="right_motor" type="continuous">
    <parent link="chassis"/><child link="right_wheel"/><origin xyz="0 -$half_track 0"/><axis xyz="0 1 0"/>
  </joint>

  <link name="casters">
    <inertial>
      <mass value="$part_mass"/>
      <inertia ixx="$part_inertia" iyy="$part_inertia" izz="$part_inertia" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <collision><origin xyz="$caster_ahead 0 0"/><geometry><sphere radius="$caster_radius"/></geometry></collision>
    <collision><origin xyz="-$caster_ahead 0 0"/><geometry><sphere radius="$caster_radius"/></geometry></collision>
    <visual>
      <!-- The mark on the robot's front. A link has one colour, so it cannot be on the chassis. -->
      <origin xyz="$nose_ahead 0 $nose_height"/><geometry><sphere radius="$nose_radius"/></geometry>
      <material name="white"><color rgba="1 1 1 1"/></material>
    </visual>
  </link>
  <joint name="caster_mount" type="fixed">
    <parent link="chassis"/><child link="casters"/><origin xyz="0 0 $caster_height"/>
  </joint>
</robot>
