(** From the drift (D) to the probability that the run without projection leaves a ball. *)
From Coq Require Import Lra Lia Bool.
From Certificate Require Import Statement Sums Powers Matrices Panels Drift Balls.

Section Exit.
Context {problem : Problem} {certificate : Certificate} (posed : well_posed) (check : checked).

Lemma last_entry_stays o t e : e d = 1 -> (H_ o (D t) @ e) d = 1.
Proof. intros. rewrite image_H by auto. destruct posed as (_ & _ & _ & _ & -> & _). lra. Qed.

(** Whether the plain run that is at e at time t is outside a ball then, or within m more steps. *)
Fixpoint exits m t e (path : list nat) :=
  negb (inside e) || match m with O => false | S m => exits m (S t) (H_ (hd O path) (D t) @ e) (tl path) end.

Definition charge t := a (panel K t) * h (panel K t) ** p.

Lemma charge_nonneg : ∀ t < T, 0 <= charge t.
Proof. intros. apply Rmult_le_pos; [now apply check, panel_holds | apply power_nonneg]. Qed.

(** Backward induction takes the place of a stopping time: once the run is outside, V^p alone pays for it. *)
Lemma exit_from m : forall t s e, (t + m = T)%nat -> lt s states -> e d = 1 ->
  path_mean m s (fun path => indicator (exits m t e path)) <= V t s e ** p + Σ j < m, charge (t + j).
Proof.
  induction m as [m shorter] using lt_wf_ind. intros t s e horizon state last.
  assert (0 <= Σ j < m, charge (t + j)) by (apply total_nonneg; intros; apply charge_nonneg; lia).
  destruct (inside e) eqn:is_inside; [destruct m as [| m] |].
  - simpl. rewrite is_inside, Rplus_0_r. apply power_nonneg.
  - rewrite (total_split 1 m). simpl. rewrite is_inside, Nat.add_0_r. simpl.
    pose (next o := V (S t) (target o) (H_ o (D t) @ e) ** p).
    apply Rle_trans with (Σ j < m, charge (t + S j) + 1 * step_mean s next).
    + apply (mean_le_affine (over_step posed s state)). intros o ?%(target_is_state posed).
      rewrite Rmult_1_l, Rplus_comm, (total_ext m _ (fun j => charge (S t + j))) by (intros; f_equal; lia).
      apply shorter; auto using last_entry_stays; lia.
    + pose proof (drift_holds posed check t ltac:(lia) s state e last) as one_step.
      fold (charge t) next in one_step. lra.
  - assert (1 ** p <= V t s e ** p) as level.
    { apply power_rises; [destruct check; lra | apply V_outside; auto; lia]. }
    rewrite power_one, <- (constant (over_paths posed m s state) 1) in level.
    enough (path_mean m s (fun path => indicator (exits m t e path)) <= path_mean m s (fun _ => 1)) by lra.
    apply (over_paths posed m s state). intros. apply indicator_range.
Qed.

Theorem exit_probability : Pr (exits T 0 first) <= q.
Proof.
  unfold q. rewrite Rplus_comm, <- (Rmult_1_l (Σ s < states, _)).
  apply (mean_le_affine (over_start posed)). intros s state.
  eapply Rle_trans; [apply exit_from; auto; apply posed |]. rewrite Rplus_comm, Rmult_1_l. apply Rplus_le_compat.
  - right. unfold charge. rewrite (total_by_panel check (fun k => a k * h k ** p)). apply total_ext. intros. ring.
  - apply power_rises; [destruct check; lra |].
    replace O with (knot 0) at 1 by apply check. apply V_at_knot; auto; lia.
Qed.

Lemma first_inside : q < 1 -> inside first = true.
Proof.
  intros. destruct (inside first) eqn:out; [easy |]. pose proof exit_probability as bound.
  pose proof (over_runs posed) as is_mean. unfold Pr in bound.
  rewrite (mean_ext is_mean _ (fun _ => 1)), (constant is_mean) in bound; [lra |].
  intros. destruct T; simpl; now rewrite out.
Qed.

Lemma exits_spec m : forall t path (e : nat -> vector), (forall j, e (S j) = H_ (nth j path O) (D (t + j)) @ e j) ->
  exits m t (e O) path = false -> ∀ j ≤ m, inside (e j) = true.
Proof.
  induction m; intros t path e follows [now_inside%negb_false_iff later]%orb_false_iff [| j] ?; auto; [lia |].
  apply (IHm (S t) (tl path) (fun j => e (S j))); [| | lia].
  - intros i. rewrite follows, Nat.add_succ_r. now destruct path, i.
  - rewrite follows, Nat.add_0_r. now destruct path.
Qed.

Lemma stays_inside path : exits T 0 first path = false -> ∀ t ≤ T, inside (run (fun e => e) path t) = true.
Proof. now apply (exits_spec T 0 path (run (fun e => e) path)). Qed.
End Exit.
