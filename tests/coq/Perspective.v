(** The claim Φ(x, y) ≤ 0, where Φ(x, y) = Σ_o p_o·y_o^p/x^(p−1) − x − a·(p·h − (p − 1)·x).

    y^p/x^(p−1) is the largest of its tangent planes p·c^(p−1)·y − (p − 1)·c^p·x, which it meets at c = y/x.
    So the claim is stated for every choice of planes. It is then linear, and plainly survives averaging. *)
From Coq Require Import Lra.
From Certificate Require Import Statement Sums Powers.

Section Perspective.
Context {problem : Problem} {certificate : Certificate} (posed : well_posed) (steep : 1 < p).
Context (k s : nat) (state : lt s states).
Let is_mean := over_step posed s state.

Definition allowance x := x + a k * (p * h k - (p - 1) * x).
Definition plane c x y := p * c ** (p - 1) * y - (p - 1) * c ** p * x.
Definition Φ_nonpositive x y := forall c, (forall o, leaves s o -> 0 <= c o) ->
  step_mean s (fun o => plane (c o) x (y o)) <= allowance x.

Lemma Φ_intro x y : 0 < x -> (forall o, leaves s o -> 0 <= y o) ->
  x * step_mean s (fun o => (y o / x) ** p) <= allowance x -> Φ_nonpositive x y.
Proof.
  intros ? nonneg bound c slopes. eapply Rle_trans; [| exact bound]. rewrite <- Rplus_0_l.
  apply (mean_le_affine is_mean). intros o ?.
  assert (0 <= y o / x) by (apply Rle_mult_inv_pos; auto).
  replace (plane _ _ _) with (x * plane (c o) 1 (y o / x)) by (unfold plane; field; lra).
  rewrite Rplus_0_l. apply Rmult_le_compat_l; [lra |]. unfold plane. rewrite Rmult_1_r. apply tangent; auto.
Qed.

Lemma Φ_monotone x y y' : (forall o, leaves s o -> y' o <= y o) -> Φ_nonpositive x y -> Φ_nonpositive x y'.
Proof.
  intros below bound c slopes. eapply Rle_trans; [| exact (bound c slopes)].
  apply is_mean. intros o ?. apply Rplus_le_compat_r, Rmult_le_compat_l; auto.
  pose proof (power_nonneg (c o) (p - 1)). nra.
Qed.

Lemma Φ_convex λ x y x' y' : 0 <= λ <= 1 -> Φ_nonpositive x y -> Φ_nonpositive x' y' ->
  Φ_nonpositive ((1 - λ) * x + λ * x') (fun o => (1 - λ) * y o + λ * y' o).
Proof.
  intros ? bound bound' c slopes. specialize (bound c slopes). specialize (bound' c slopes).
  rewrite (mean_ext is_mean _ (fun o => (1 - λ) * plane (c o) x (y o) + λ * plane (c o) x' (y' o)))
    by (intros; unfold plane; ring).
  rewrite (linear is_mean).
  replace (allowance _) with ((1 - λ) * allowance x + λ * allowance x') by (unfold allowance; ring). nra.
Qed.

Lemma Φ_hull m μ x y : distribution m μ -> (∀ l < m, Φ_nonpositive x (y l)) ->
  Φ_nonpositive x (fun o => Σ l < m, μ l * y l o).
Proof.
  intros weights%weighted_mean bounds c slopes. rewrite <- (constant weights (allowance x)).
  eapply Rle_trans; [| apply weights; intros l line; exact (bounds l line c slopes)].
  right. unfold step_mean. erewrite (total_ext m) by (intros; symmetry; apply total_scale).
  rewrite total_swap. apply total_ext. intros o _. unfold plane.
  set (weight := _ * chance o). set (rise := p * _). set (fall := _ * x).
  rewrite <- (constant weights fall) at 1.
  symmetry. rewrite (total_linear m (weight * rise) (- weight) (fun l => μ l * y l o) (fun l => μ l * fall));
    intros; ring.
Qed.

(** Take the planes at c = y/x, multiply by x^(p−1), and use Young's inequality, which is a tangent too. *)
Lemma Φ_drift x y : 0 <= a k -> 0 <= h k -> 0 < x -> (forall o, leaves s o -> 0 <= y o) -> Φ_nonpositive x y ->
  step_mean s (fun o => y o ** p) <= x ** p + a k * h k ** p.
Proof.
  intros ? ? ? nonneg bound.
  specialize (bound (fun o => y o / x) ltac:(intros; apply Rle_mult_inv_pos; auto)).
  pose proof (tangent p x (h k) steep ltac:(lra) ltac:(lra)) as young.
  apply (Rmult_le_compat_l _ _ _ (power_nonneg x (p - 1))) in bound.
  apply Rle_trans with (0 + x ** (p - 1) * step_mean s (fun o => plane (y o / x) x (y o))).
  - apply (mean_le_affine is_mean). intros o _. right.
    replace (y o) with (x * (y o / x)) at 1 by (field; lra).
    unfold plane. rewrite power_mult, (power_pred x p), (power_pred (y o / x) p) by auto. field. lra.
  - unfold allowance in bound. rewrite (power_pred x p) in *. nra.
Qed.
End Perspective.
