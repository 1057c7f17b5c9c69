# Every setting of a cell, at its default. Copy this file and keep the lines that you change.
# Paths are relative to the file.

source: sim                 # sim, drivers, or a folder of photos
model: null                 # a file from `inspection teach`; sim can do without
parts: null                 # end after this many
overlays: null              # a folder to save overlays in
namespace: ""
network: loopback           # or environment: your ROS variables decide, and DDS may leave this computer
autostart: true             # false: wait for the cell/start service
next_part: at_once          # or on_job: one cycle for each part named on cell/job

camera:
  image_topic: camera/image_raw
  trigger_service: camera/trigger
  stamps: trusted           # or untrusted: go by arrival time; needs the trigger service
  identical_frames: refuse  # or allow: a frame may have the very pixels of the last part's
  settle_s: 0.0             # between the part's arrival and the capture window

deadlines:
  start_s: 60.0             # for every node to load a model
  place_s: 30.0             # for a photo to be read or simulated
  capture_s: 5.0            # the length of the capture window
  judge_s: 10.0             # added to capture_s, for every stage to answer
  silence_s: 2.0            # a node with no heartbeat for this long is not ready
  recover_s: 10.0           # for such a node to come back

simulator:
  kind: washer
  design: 0
  size_px: 1000
  seed: 0
  defective_every: 2        # 0: good parts only
