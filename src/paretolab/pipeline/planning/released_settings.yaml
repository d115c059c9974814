# The settings that each class, as `package.Class`, declared in release 3925ed1. Fingerprints hold
# these always, and any other only when it differs from its default. Never add a setting here:
# edit this file only to follow a class that is renamed, or a setting that moves to another class.
circuit.Annealing: [temperature]
circuit.Circuit: [problem, evaluator, test]
circuit.Constraints: [driver, load_ff, wire_load, arrival_ns]
circuit.Dadda: []
circuit.Datapath: [signed, library, dont_use, constraints, module]
circuit.Direct: [kind]
circuit.Dqn: [surrogate]
circuit.ModelBased: [updates, verify_every, kind, warm_up, refit_every, refit_updates, real_share,
  imagined_ratio, rollouts, rollout_steps]
circuit.MultiTask: [tasks, shared_replay, loss, conditioned, scheduler, schedule_from, schedule_every,
  meta_learning_rate]
circuit.Multiplier: [kind, bits, encoding]
circuit.ParetoSettings: [designs, effort, encodings, without, targets, max_delay_ns, power, sign_off,
  threads]
circuit.Pretrained: [updates, verify_every, kind, samples, sample_seed, held_out]
circuit.QLearning: [target, acting, epsilon, epsilon_steps, temperature, encoder, width, blocks,
  head, bootstrap, bonus, bonus_weight, bonus_learning_rate, bonus_update_every, bonus_reset_every,
  noveld_share, reset_every, gain_weight, discount, batch_size, replay, update_every, optimiser,
  learning_rate, gradient_clamp, target_every]
circuit.RandomSearch: [restart]
circuit.Restarting: [pool, admit, restart, restart_warm_up, restart_temperature, restart_power]
circuit.Synthesis: [kind, recipe, time_limit_s]
circuit.TaskSettings: [area_weight, target_ns, band_ns, step_ns]
circuit.Tdm: []
circuit.TreeMethod: [area_weight]
circuit.VectorAdder: [kind, operands, bits, full_width]
circuit.Walk: [steps, evaluations, episode_steps, start, actions, stage_limit, tasks, test_every,
  test_designs, test_targets]
circuit.Wallace: []
circuit._Classic: []
circuit._Evaluator: [targets_ns]
circuit._Surrogate: [updates, batch_size, learning_rate, decay, decay_every, width, blocks, shortlist,
  verify, verify_every]
monitoring.Architecture: [width, heads, hidden, view, history, pool, reuse_frames, eigenvectors,
  tracking]
monitoring.Cloning: [steps]
monitoring.Lawnmower: []
monitoring.Monitoring: [problem, training, field_every, animation_frames]
monitoring.MonitoringMethod: []
monitoring.Planner: [depth, unseen_weight]
monitoring.Ppo: []
monitoring.PpoSettings: [network, greedy, steps, cloning_steps, relabelling_steps, cloning_learning_rate,
  cloning_passes, cloning_temperature, environments, rollout_steps, passes, batch_size, optimiser,
  learning_rate, schedule, gradient_norm, reward, unseen_weight, discount, gae_lambda, value_lambda,
  hindsight, clip, value_weight, entropy_weight, regret_weight, curriculum, curriculum_start]
monitoring.MonitoringProblem: [nodes, budget, targets, speeds, scenarios, scenario_seed, roadmap, edges,
  one_way, start, tracks, origin, side, agent_speed]
monitoring.Random: []
monitoring.Training: [nodes, targets, speed_ratio, budget, demonstrations, demonstration_seed]
monitoring.TspLoop: []
offline.Cloning: [batch_size]
offline.Cql: [conservative_weight]
offline.DoubleGyre: [kind, speed, size, sway, period_steps]
offline.FixedTarget: [kind]
offline.LogProblem: [kind, actions, action_costs]
offline.MovingTarget: [kind, speed]
offline.NetworkMethod: [steps, hidden, learning_rate, anneal, weight_decay, actor_gradient_norm,
  greedy, checkpoints, log_every]
offline.Offline: [problem, discount, horizon, fresh_targets, off_policy]
offline.OfflineMethod: []
offline.OfflineProblem: [base, expert, comparison_logs, ope_share, data_seed]
offline.Sac: [steps, batch_size, discount, tau, join_forced_steps, critic_gradient_norm, critic_weights,
  conservative_weight, temperature, target_entropy_ratio, temperature_learning_rate, temperature_range,
  pretrain_steps, cloning_every, cloning_steps, cloning_batch_size, cloning_learning_rate]
offline.Simulator: [noise, current, target]
offline.Steering: [random_share]
offline.SwimmerProblem: [kind, features, simulator, base_episodes, base_random_share, expert_episodes,
  expert_random_share, train_copies, train_shift, ope_copies, ope_shift]
offline.Uniform: []
offline.UniformCurrent: [kind, speed, direction_rad]
offline.Waypoints: [kind, count]
ope.EstimationSettings: [estimators, resamples, states, fqe, model]
ope.FitSettings: [folds, steps, batch_size, hidden, learning_rate]
ope.FqeSettings: [tau, trace_length]
ope.ModelSettings: [rollouts]
ope.OffPolicySettings: [true_rollouts, selection]
ope.SelectionSettings: [estimator, by, confirmation_share]
routing.A2cSettings: [critic, gae_lambda]
routing.Architecture: [layers, width, heads, expansion, norm, distance_terms, tanh_clip]
routing.Critic: [tanh_clip, kind]
routing.DqnSettings: [epsilon, exploration, exploration_temperature]
routing.FarthestInsertion: []
routing.Heuristic: []
routing.ModelSettings: [steps, batch_size, rollouts, forced_starts, sizes, prizes, model, optimiser,
  learning_rate, schedule, lowest_rate, cycles, gradient_norm, validations, validation_instances]
routing.NearestNeighbour: []
routing.PolicyGradientSettings: [push_away]
routing.PpoSettings: [passes, clip]
routing.RoutingProblem: [kind, size, prize]
routing.Random: []
routing.ReinforceSettings: [critic, baseline]
routing.Routing: [problem, test]
routing.RoutingMethod: []
routing.SacSettings: [target_entropy_ratio, temperature, temperature_learning_rate]
routing.StraightThrough: []
routing.Testing: [sizes, instances, decodings, samples, local_search, probabilities, reference_iterations]
routing.Tsiligirides: []
routing.ValueCritic: [layers, width]
routing.ReplaySettings: [replay_instances, n_step, tau, shared_error_weight]
routing.CriticSettings: [critic, critic_learning_rate, critic_schedule]
routing.EntropySettings: [entropy_bonus]
study.Domain: []
study.Learner: [device, weights]
study.Method: [threads, mem_mb, runtime]
