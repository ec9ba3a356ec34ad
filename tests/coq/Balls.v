(** The balls: V ≥ 1 outside them, projection lands in them and fixes their points, and they are convex. *)
From Coq Require Import Lra Lia Bool FunctionalExtensionality.
From Certificate Require Import Statement Sums Matrices Panels.

Section Balls.
Context {problem : Problem} (posed : well_posed).

Definition admissible (e : vector) := e d = 1 /\ inside e = true.

Lemma radius_nonneg : ∀ b < balls, 0 <= radius b.
Proof. apply posed. Qed.

Lemma norm_squared b e : 0 <= norm_in b e /\ form (C b ᵀ × C b) e = norm_in b e ^ 2.
Proof. split; [apply sqrt_pos |]. unfold norm_in. now rewrite form_gram, pow2_sqrt by apply dot_nonneg. Qed.

Lemma outside_iff e b : outside e b = true <-> lt b balls /\ radius b < norm_in b e.
Proof. unfold outside, exceeds. rewrite andb_true_iff, Nat.ltb_lt. destruct Rlt_dec; intuition easy. Qed.

Lemma not_inside_iff e : inside e = false <-> exists b, outside e b = true.
Proof.
  unfold inside. rewrite negb_false_iff, existsb_exists.
  split; intros (b & out); exists b; [easy |]. split; [| auto]. apply outside_iff in out. apply in_seq. lia.
Qed.

Lemma inside_iff e : inside e = true <-> ∀ b < balls, form (C b ᵀ × C b) e <= radius b ^ 2.
Proof.
  rewrite <- not_false_iff_true, not_inside_iff. setoid_rewrite outside_iff. split.
  - intros none b ball. destruct (norm_squared b e) as [? ->].
    assert (~ radius b < norm_in b e) by eauto. nra.
  - intros all (b & ball & ?). specialize (all b ball). destruct (norm_squared b e).
    pose proof (radius_nonneg b ball). nra.
Qed.

Lemma project_fixes e : inside e = true -> project e = e.
Proof.
  intros is_inside. extensionality i. unfold project. destruct outside eqn:out; [| easy].
  now rewrite (proj2 (not_inside_iff e)) in is_inside by eauto.
Qed.

Lemma image_C b e : ∀ i ≤ d, (C b @ e) i = indicator (block i =? b) * (e i + centre i * e d).
Proof.
  intros. unfold image. set (member := indicator _).
  rewrite (dot_linear member (member * centre i) (I i) (I d)), !dot_I; auto; [ring |].
  intros j _. unfold C, member. ring.
Qed.

Lemma project_lands e : e d = 1 -> admissible (project e).
Proof.
  intros last. assert (stays : project e d = 1).
  { unfold project. destruct outside eqn:out; [| easy]. apply outside_iff in out.
    destruct posed as (_ & _ & _ & _ & _ & ? & _). lia. }
  split; [auto |]. apply inside_iff. intros b ball.
  pose (factor := if outside e b then radius b / norm_in b e else 1).
  rewrite form_gram, <- form_I, (form_dilate I factor _ (C b @ e)), form_I, <- form_gram.
  - destruct (norm_squared b e) as [? ->]. pose proof (radius_nonneg b ball).
    unfold factor. destruct (outside e b) eqn:out.
    + apply outside_iff in out. right. field. lra.
    + rewrite <- not_true_iff_false, outside_iff in out. assert (~ radius b < norm_in b e) by tauto. nra.
  - intros i ?. rewrite !image_C, stays, last by auto. unfold project, factor.
    destruct (Nat.eqb_spec (block i) b) as [-> |]; [destruct outside |]; simpl; ring.
Qed.

Lemma average_admissible e : forall t, ∀ N < t, (forall j, admissible (e j)) -> admissible (average N t e).
Proof.
  intros t N ? all. assert (0 < INR (t - N)) by (apply lt_0_INR; lia).
  assert (uniform : distribution (t - N) (fun _ => / INR (t - N))).
  { split; [left; now apply Rinv_0_lt_compat | rewrite total_const; field; lra]. }
  replace (average N t e) with (fun i => Σ j < (t - N), / INR (t - N) * e (N + j)%nat i)
    by (extensionality i; rewrite total_scale; apply Rmult_comm).
  pose proof (weighted_mean _ _ uniform) as is_mean. split.
  - rewrite <- (constant is_mean 1). apply (mean_ext is_mean). intros. apply all.
  - apply inside_iff. intros b ball. eapply Rle_trans; [apply convex; [| auto] |].
    + intros v. rewrite form_gram. apply dot_nonneg.
    + rewrite <- (constant is_mean (radius b ^ 2)). apply is_mean. intros. apply inside_iff; [apply all | auto].
Qed.

Context {certificate : Certificate} (check : checked).

Lemma V_outside e : e d = 1 -> inside e = false -> ∀ t ≤ T, ∀ s < states, 1 <= V t s e.
Proof.
  intros last (b & (ball & ?)%outside_iff)%not_inside_iff t step s state.
  destruct (V_above_a_knot check s e t step) as (k & is_knot & ?), check as (_ & _ & _ & _ & at_knots & _).
  destruct (proj2 (at_knots k is_knot s state) b ball) as (κ & ? & bound). specialize (bound e).
  rewrite form_scale, !form_sub, form_scale, form_E, last, (proj2 (norm_squared b e)) in bound.
  pose proof (radius_nonneg b ball). assert (0 <= norm_in b e ^ 2 - radius b ^ 2) by nra. nra.
Qed.
End Balls.
