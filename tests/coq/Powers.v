(** Real powers: the tangent below x^p, and the parabola above (1 + δ)^p that ψ gives. *)
From Coq Require Import Lra.
From Certificate Require Import Statement.

Lemma power_Rpower x y : 0 < x -> x ** y = Rpower x y.
Proof. unfold power. now destruct Rlt_dec. Qed.

Lemma power_zero x y : x <= 0 -> x ** y = 0.
Proof. unfold power. destruct Rlt_dec; lra. Qed.

Lemma power_pos x y : 0 < x -> 0 < x ** y.
Proof. intros. rewrite power_Rpower by auto. apply exp_pos. Qed.

Lemma power_nonneg x y : 0 <= x ** y.
Proof. destruct (Rlt_le_dec 0 x); [now left; apply power_pos | rewrite power_zero; lra]. Qed.

Lemma power_one y : 1 ** y = 1.
Proof. rewrite power_Rpower by lra. unfold Rpower. now rewrite ln_1, Rmult_0_r, exp_0. Qed.

Lemma power_pred x y : x ** y = x * x ** (y - 1).
Proof.
  destruct (Rlt_le_dec 0 x); [| rewrite !power_zero; lra].
  rewrite !power_Rpower by auto. rewrite <- (Rpower_1 x) at 2 by auto. rewrite <- Rpower_plus. f_equal. ring.
Qed.

Lemma power_mult x z y : 0 < x -> (x * z) ** y = x ** y * z ** y.
Proof.
  intros. destruct (Rlt_le_dec 0 z).
  - rewrite !power_Rpower by nra. now rewrite Rpower_mult_distr.
  - rewrite (power_zero z), power_zero; nra.
Qed.

Lemma power_rises x z y : 0 <= y -> x <= z -> x ** y <= z ** y.
Proof.
  intros. destruct (Rlt_le_dec 0 x).
  - rewrite !power_Rpower by lra. now apply Rle_Rpower_l.
  - rewrite power_zero by auto. apply power_nonneg.
Qed.

Lemma power_falls x z y : y <= 0 -> 0 < x <= z -> z ** y <= x ** y.
Proof.
  intros. rewrite !power_Rpower, <- (Ropp_involutive y), !(Rpower_Ropp _ (- y)) by lra.
  apply Rinv_le_contravar; [apply exp_pos | apply Rle_Rpower_l; lra].
Qed.

Lemma power_derivative x y : 0 < x \/ x = 0 /\ 1 < y -> derivable_pt_lim (fun x => x ** y) x (y * x ** (y - 1)).
Proof.
  intros [positive | [-> steep]].
  - rewrite power_Rpower by auto.
    apply (derivable_pt_lim_locally_ext (fun x => Rpower x y) _ x 0 (x + 1));
      [lra | intros; now rewrite power_Rpower | now apply derivable_pt_lim_power].
  - intros ε positive. exists (mkposreal (Rpower ε (/ (y - 1))) (exp_pos _)). simpl. intros z nonzero near.
    rewrite Rplus_0_l, !(power_zero 0), power_pred by lra.
    replace (_ - y * 0) with (z ** (y - 1)) by now field.
    rewrite Rabs_pos_eq by apply power_nonneg.
    destruct (Rlt_le_dec 0 z); [| now rewrite power_zero].
    replace ε with (Rpower (Rpower ε (/ (y - 1))) (y - 1)) by (rewrite Rpower_mult, Rinv_l, Rpower_1; lra).
    rewrite power_Rpower by auto. rewrite Rabs_pos_eq in near by lra. apply Rlt_Rpower_l; lra.
Qed.

Lemma tangent y c x : 1 < y -> 0 <= c -> 0 <= x -> y * c ** (y - 1) * x - (y - 1) * c ** y <= x ** y.
Proof.
  intros steep ? ?.
  assert (secant : forall l r, 0 <= l < r ->
    exists m, r ** y - l ** y = y * m ** (y - 1) * (r - l) /\ l < m < r).
  { intros. apply (MVT_cor2 (fun x => x ** y)); [lra |]. intros. apply power_derivative. lra. }
  pose proof (power_pred c y) as lower.
  destruct (Rtotal_order c x) as [| [<- |]]; [| nra |].
  - destruct (secant c x) as (m & ? & ?); [lra |].
    assert (c ** (y - 1) <= m ** (y - 1)) by (apply power_rises; lra).
    assert (0 <= y * (x - c)) by nra. rewrite lower in *. nra.
  - destruct (secant x c) as (m & ? & ?); [lra |].
    assert (m ** (y - 1) <= c ** (y - 1)) by (apply power_rises; lra).
    assert (0 <= y * (c - x)) by nra. rewrite lower in *. nra.
Qed.

Lemma compare_by_slopes f g f' g' b : 0 < b -> f 0 = g 0 ->
  (forall z, 0 <= z <= b -> derivable_pt_lim f z (f' z) /\ derivable_pt_lim g z (g' z)) ->
  (forall z, 0 < z < b -> f' z <= g' z) -> f b <= g b.
Proof.
  intros ? ? slopes below.
  destruct (MVT_cor2 (fun z => g z - f z) (fun z => g' z - f' z) 0 b) as (z & ? & between); [auto | |].
  - intros. now apply (derivable_pt_lim_minus g f); apply slopes.
  - apply below in between. nra.
Qed.

(** The derivative of z ↦ ((1 + zδ)^y − 1 − c·z)/m, with the result left for [field] to compare. *)
Lemma derivative_along δ y c m z slope : 0 < 1 + z * δ \/ 1 + z * δ = 0 /\ 1 < y ->
  (y * (1 + z * δ) ** (y - 1) * δ - c) / m = slope ->
  derivable_pt_lim (fun z => ((1 + z * δ) ** y - 1 - c * z) / m) z slope.
Proof.
  intros domain <-.
  assert (line : forall u v, derivable_pt_lim (fun z => u + z * v) z v).
  { intros u v ε ?. exists (mkposreal 1 Rlt_0_1). intros.
    replace (_ - v) with 0 by now field. now rewrite Rabs_R0. }
  pose proof (derivable_pt_lim_comp _ _ _ _ _ (line 1 δ) (power_derivative _ y domain)) as chain.
  unfold Rdiv at 2. rewrite Rmult_comm.
  eapply derivable_pt_lim_ext;
    [| exact (derivable_pt_lim_scal _ _ _ _ (derivable_pt_lim_minus _ _ _ _ _ chain (line 1 c)))].
  intros. unfold mult_real_fct, minus_fct, comp, Rdiv. ring.
Qed.

Section Curvature.
Context {certificate : Certificate} (steep : 1 < p).

(** ψ(δ) = p(p − 1)·∫₀¹(1 − z)(1 + zδ)^(p−2) dz, so ψ keeps the order of the integrands. Two uses of the
    mean value theorem stand in for the integral. *)
Lemma ψ_compare δ δ' : -1 <= δ -> -1 <= δ' -> δ <> 0 -> δ' <> 0 ->
  (forall z, 0 < z < 1 -> (1 + z * δ) ** (p - 2) <= (1 + z * δ') ** (p - 2)) -> ψ δ <= ψ δ'.
Proof.
  intros ? ? ? ? integrands.
  pose (r δ z := ((1 + z * δ) ** p - 1 - p * δ * z) / δ ^ 2).
  pose (r' δ z := ((1 + z * δ) ** (p - 1) - 1 - 0 * z) / (δ / p)).
  pose (r'' δ z := p * (p - 1) * (1 + z * δ) ** (p - 1 - 1)).
  enough (r δ 1 <= r δ' 1) as at_one by now unfold r in at_one; rewrite !Rmult_1_l, !Rmult_1_r in at_one.
  apply (compare_by_slopes (r δ) (r δ') (r' δ) (r' δ')); [lra | | |].
  - unfold r. rewrite !Rmult_0_l, Rplus_0_r, power_one. now field.
  - intros. assert (0 <= 1 + z * δ /\ 0 <= 1 + z * δ') by nra.
    split; (apply derivative_along; [lra | unfold r'; field; lra]).
  - intros b ?. apply (compare_by_slopes (r' δ) (r' δ') (r'' δ) (r'' δ')); [lra | | |].
    + unfold r'. rewrite !Rmult_0_l, Rplus_0_r, power_one. field. lra.
    + intros. split; (apply derivative_along; [left; nra | unfold r''; field; lra]).
    + intros. unfold r''. replace (p - 1 - 1) with (p - 2) by ring.
      apply Rmult_le_compat_l; [nra | apply integrands; lra].
Qed.

Lemma ψ_nonneg δ : -1 <= δ -> δ <> 0 -> 0 <= ψ δ.
Proof.
  intros. pose proof (tangent p 1 (1 + δ) steep) as above. rewrite !power_one in above.
  apply Rmult_le_pos; [lra | left; apply Rinv_0_lt_compat; nra].
Qed.

Lemma parabola δ δ_o : -1 <= δ -> 2 <= p /\ 0 < δ_o /\ δ <= δ_o \/ p < 2 /\ -1 <= δ_o < 0 /\ δ_o <= δ ->
  (1 + δ) ** p <= 1 + p * δ + ψ δ_o * δ ^ 2.
Proof.
  intros ? range. destruct (Req_dec δ 0) as [-> |]; [rewrite Rplus_0_r, power_one; lra |].
  replace ((1 + δ) ** p) with (1 + p * δ + ψ δ * δ ^ 2) by now unfold ψ; field.
  enough (ψ δ <= ψ δ_o) by nra.
  apply ψ_compare; try lra. intros. destruct range; [apply power_rises | apply power_falls]; nra.
Qed.
End Curvature.
