extends: ../../../training/dqn.yaml
ppo.learning_rate: 0.0019
opponent:
  self: 1
env.num_envs: 256
trainer_options.gap: 0.7
trainer_options.passes: 4
trainer_options.n_step: 1
trainer_options.epsilon: 0.03
trainer_options.hidden: 96
trainer_options.gamma: 0.9902
