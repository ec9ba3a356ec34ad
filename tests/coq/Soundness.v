(** The projected run equals the plain one unless that leaves a ball, and is in the balls even then.
    That turns the exit probability into the bounds on the error, and ends the proof. *)
From Coq Require Import Lra Lia Bool FunctionalExtensionality.
From Certificate Require Import Statement Sums Drift Balls Exit.

Section Coupling.
Context {problem : Problem} {certificate : Certificate} (posed : well_posed) (check : checked) (small : q < 1).
Let is_mean := over_runs posed.
Notation plain := (run (fun e => e)).
Notation exit := (exits T 0 first).

Lemma runs_agree path : exit path = false -> ∀ t ≤ T, run project path t = plain path t.
Proof.
  intros stays. induction t; intros step; [easy |].
  simpl. rewrite IHt by lia. apply project_fixes, (stays_inside path stays (S t) step).
Qed.

Lemma run_admissible path t : admissible (run project path t).
Proof.
  induction t; [split; [apply posed | now apply first_inside] |].
  apply project_lands, last_entry_stays, IHt; auto.
Qed.

Lemma projection_is_rare : Pr projection_acts <= q.
Proof.
  eapply Rle_trans; [| now apply exit_probability]. apply is_mean. intros path _.
  destruct (exit path) eqn:stays; [apply indicator_range |].
  destruct (projection_acts path) eqn:acts; [| lra].
  apply existsb_exists in acts as (t & step%in_seq & out%negb_true_iff).
  rewrite runs_agree in out by (auto; lia).
  pose proof (stays_inside path stays (S t) (proj2 step)). simpl in *. congruence.
Qed.

Lemma mean_up_to_exit c x X Y : 0 <= c ->
  (forall path, Y path <= x * X path + c * indicator (exit path)) -> mean Y <= x * mean X + c * q.
Proof.
  intros ? below. pose proof (exit_probability posed check).
  enough (mean Y <= x * mean X + c * Pr exit) by nra.
  unfold Pr. rewrite <- (linear is_mean). now apply is_mean.
Qed.

(** The bounds hold for any output that lies in the balls and looks no further than T. *)
Lemma bounds_for output :
  (forall e, (forall t, admissible (e t)) -> admissible (output e)) ->
  (forall e e', (∀ t ≤ T, e t = e' t) -> output e = output e') -> error_bounds output.
Proof.
  intros in_balls causal f f_max nonneg bounded error exact.
  assert (capped : forall path, 0 <= error path <= f_max).
  { split; [apply nonneg | apply bounded; apply in_balls, run_admissible]. }
  assert (agree : forall path, exit path = false -> f (output (plain path)) = error path).
  { intros. unfold error. f_equal. symmetry. now apply causal, runs_agree. }
  split.
  - rewrite <- (Rmult_1_l exact). apply mean_up_to_exit; [specialize (capped nil); lra |]. intros path.
    specialize (capped path). specialize (nonneg (output (plain path))).
    destruct (exit path) eqn:stays; [| rewrite agree by auto]; simpl; lra.
  - intros ε positive. replace (exact / ε + q) with (/ ε * exact + 1 * q) by lra.
    apply mean_up_to_exit; [lra |]. intros path.
    pose proof (Rinv_0_lt_compat ε positive). pose proof (Rinv_l ε ltac:(lra)).
    specialize (capped path). specialize (nonneg (output (plain path))). unfold exceeds.
    destruct (exit path) eqn:stays; [| rewrite agree by auto]; destruct Rlt_dec; simpl; nra.
Qed.
End Coupling.

Theorem soundness : statement.
Proof.
  intros problem certificate posed check small.
  split; [now apply drift_holds |]. split; [now apply projection_is_rare |].
  intros t ?. split; [| intros N ?]; apply bounds_for; auto.
  - intros. now apply average_admissible.
  - intros e e' equal. extensionality i. unfold average. f_equal. apply total_ext. intros. now rewrite equal by lia.
Qed.
