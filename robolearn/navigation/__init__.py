"""Navigate in torch: its task, critics and recovery, and the training of the people's part of V."""
