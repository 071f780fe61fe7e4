name: turnstile
source: unseen.py:Turnstile
speed: 0.8
time_limit: 30.0
