(** Quadratic forms: their algebra, their convexity, and why (W) makes W invertible. *)
From Coq Require Import Lra Lia.
From Certificate Require Import Statement Sums.

(** m equations in m + 1 unknowns have a solution other than 0. The proof eliminates the last unknown. *)
Lemma underdetermined m : forall M : matrix,
  exists x, (exists j, le j m /\ x j <> 0) /\ ∀ i < m, Σ j < (S m), M i j * x j = 0.
Proof.
  induction m as [| m smaller]; intros M.
  { exists (fun _ => 1). split; [exists O; split; [lia | lra] | lia]. }
  assert (pivot : forall l, (∀ i < l, M i (S m) = 0) \/ exists r, lt r l /\ M r (S m) <> 0).
  { induction l as [| l [zero | (r & ? & ?)]]; [left; lia | | right; exists r; auto].
    destruct (Req_dec (M l (S m)) 0); [left | right; exists l; auto].
    intros i ?. destruct (Nat.eq_dec i l) as [-> |]; [auto | apply zero; lia]. }
  destruct (pivot (S m)) as [zero | (r & ? & nonzero)].
  - exists (I (S m)). split.
    + exists (S m). unfold I. rewrite Nat.eqb_refl. split; [lia | simpl; lra].
    + intros i ?. rewrite <- (zero i), <- (total_pick (S (S m)) (M i) (S m)) by auto.
      apply total_ext. intros. ring.
  - pose (reduced i j := M i j - M i (S m) / M r (S m) * M r j).
    destruct (smaller (fun i => reduced (if i =? r then m else i))) as (x & (j & ? & ?) & solves).
    assert (all_rows : ∀ i < (S m), Σ j < (S m), reduced i j * x j = 0).
    { intros i ?. destruct (Nat.eq_dec i r) as [-> |].
      { apply total_zero. intros. unfold reduced. now field. }
      destruct (Nat.eq_dec i m) as [-> |].
      - rewrite <- (solves r), Nat.eqb_refl by lia. reflexivity.
      - rewrite <- (solves i), (proj2 (Nat.eqb_neq i r)) by lia. reflexivity. }
    exists (fun j => if j <=? m then x j else - (Σ j < (S m), M r j * x j) / M r (S m)). split.
    + exists j. rewrite leb_correct; auto.
    + intros i row. rewrite <- (all_rows i row). change (total (S (S m)) ?f) with (total (S m) f + f (S m)).
      cbv beta. rewrite leb_correct_conv by lia.
      rewrite (total_linear _ 1 (M i (S m) / M r (S m)) (fun j => reduced i j * x j) (fun j => M r j * x j)).
      * now field.
      * intros. rewrite leb_correct by lia. unfold reduced. ring.
Qed.

Section Forms.
Context {problem : Problem}.

(** Only the entries 0 … d of a vector count. *)
Definition same (u v : vector) := ∀ i ≤ d, u i = v i.

Lemma dot_ext u u' v v' : same u u' -> same v v' -> dot u v = dot u' v'.
Proof. intros left right. apply total_ext. intros. now rewrite left, right by lia. Qed.

Lemma dot_comm u v : dot u v = dot v u.
Proof. apply total_ext. intros. ring. Qed.

Lemma dot_linear x y u v z w : same z (fun i => x * u i + y * v i) -> dot z w = x * dot u w + y * dot v w.
Proof. intros mix. apply total_linear. intros. rewrite mix by lia. ring. Qed.

Lemma dot_total m μ (v : nat -> vector) w : dot (fun i => Σ l < m, μ l * v l i) w = Σ l < m, μ l * dot (v l) w.
Proof.
  induction m; simpl total; [apply total_zero; intros; ring |].
  rewrite <- IHm, <- (Rmult_1_l (dot (fun i => Σ l < m, _) w)). apply dot_linear. intros i _. ring.
Qed.

Lemma dot_nonneg v : 0 <= dot v v.
Proof. apply total_nonneg. intros. nra. Qed.

Lemma entry_le_dot v : ∀ i ≤ d, v i * v i <= dot v v.
Proof. intros. apply (term_le_total _ (fun i => v i * v i)); [intros; nra | lia]. Qed.

Lemma dot_zero v : dot v v <= 0 -> same v (fun _ => 0).
Proof. intros ? i entry. apply (entry_le_dot v) in entry. nra. Qed.

Lemma dot_I v : ∀ i ≤ d, dot (I i) v = v i.
Proof. intros. apply total_pick. lia. Qed.

Lemma dot_transpose u M v : dot u (M @ v) = dot (M ᵀ @ u) v.
Proof.
  rewrite (dot_comm _ v). unfold image, dot, transpose.
  erewrite total_ext by (intros; symmetry; apply total_scale). rewrite total_swap.
  apply total_ext. intros. rewrite <- total_scale. apply total_ext. intros. ring.
Qed.

Lemma image_product M N v : same ((M × N) @ v) (M @ N @ v).
Proof.
  intros i _. unfold image at 1 2. rewrite dot_transpose. apply dot_ext; intros j _; [apply dot_comm | auto].
Qed.

Lemma form_ext M u v : same u v -> form M u = form M v.
Proof. intros. apply dot_ext; [auto |]. intros i _. now apply dot_ext. Qed.

Lemma form_linear x y M N L v :
  (∀ i ≤ d, ∀ j ≤ d, L i j = x * M i j + y * N i j) -> form L v = x * form M v + y * form N v.
Proof.
  intros mix. unfold form. rewrite !(dot_comm v). apply dot_linear. intros i ?. apply dot_linear. now intros j ?; auto.
Qed.

Lemma form_add M N v : form (M ⊕ N) v = form M v + form N v.
Proof. rewrite (form_linear 1 1 M N); intros; unfold add; ring. Qed.

Lemma form_sub M N v : form (M ⊖ N) v = form M v - form N v.
Proof. rewrite (form_linear 1 (-1) M N); intros; unfold sub; ring. Qed.

Lemma form_scale c M v : form (c • M) v = c * form M v.
Proof. rewrite (form_linear c 0 M M); intros; unfold scale; ring. Qed.

Lemma form_transpose M v : form (M ᵀ) v = form M v.
Proof. unfold form. now rewrite dot_comm, <- dot_transpose. Qed.

Lemma form_I v : form I v = dot v v.
Proof. apply dot_ext; [easy | exact (dot_I v)]. Qed.

Lemma form_E v : form E v = v d * v d.
Proof.
  unfold form. rewrite dot_comm, (dot_linear (v d) 0 (I d) v), dot_I; [ring | auto |].
  intros i _. unfold image. rewrite (dot_linear (I d i) 0 (I d) v), dot_I; [ring | auto |].
  intros j _. unfold E. ring.
Qed.

Lemma form_gram M v : form (M ᵀ × M) v = dot (M @ v) (M @ v).
Proof. unfold form. now rewrite (dot_ext v v _ _ (fun _ _ => eq_refl) (image_product _ _ _)), dot_transpose. Qed.

Lemma form_congruence W M v : form (W ᵀ × M × W) v = form M (W @ v).
Proof.
  unfold form. rewrite (dot_ext v v _ (W ᵀ @ M @ W @ v)); [apply dot_transpose | easy |].
  intros i ?. now rewrite !image_product.
Qed.

Lemma form_step_mean s (M : nat -> matrix) v :
  form (fun r c => step_mean s (fun o => M o r c)) v = step_mean s (fun o => form (M o) v).
Proof.
  unfold form, step_mean. rewrite dot_comm. erewrite dot_ext; [| intros i _; apply dot_total | easy].
  rewrite dot_total. apply total_ext. intros. now rewrite dot_comm.
Qed.

Lemma form_mix M x y u v : form M (fun i => x * u i + y * v i)
  = x * x * form M u + x * y * (dot u (M @ v) + dot v (M @ u)) + y * y * form M v.
Proof.
  unfold form. rewrite (dot_linear x y u v), !(dot_transpose _ M), !(dot_comm (M ᵀ @ _)) by easy.
  rewrite !(dot_linear x y u v (fun i => x * u i + y * v i)) by easy. ring.
Qed.

Lemma form_dilate M x u v : same u (fun i => x * v i) -> form M u = x * x * form M v.
Proof.
  intros dilated. rewrite (form_ext M u (fun i => x * v i + 0 * v i)), form_mix; [ring |].
  intros i ?. rewrite dilated by auto. ring.
Qed.

Lemma image_dilate M x v i : (M @ (fun j => x * v j)) i = x * (M @ v) i.
Proof. unfold image, dot. rewrite <- total_scale. apply total_ext. intros. ring. Qed.

Definition semidefinite M := forall v, 0 <= form M v.

Lemma cauchy_schwarz u v : dot u u <= 1 -> dot u v ^ 2 <= dot v v.
Proof.
  intros. pose proof (dot_nonneg (fun i => - dot u v * u i + 1 * v i)) as square.
  rewrite <- form_I, form_mix, !form_I in square.
  rewrite (dot_ext u u (I @ v) v), (dot_ext v v (I @ u) u), (dot_comm v u) in square by (easy || exact (dot_I _)).
  nra.
Qed.

Lemma convex_two M λ u v : semidefinite M -> 0 <= λ <= 1 ->
  form M (fun i => (1 - λ) * u i + λ * v i) <= (1 - λ) * form M u + λ * form M v.
Proof.
  intros nonneg ?. specialize (nonneg (fun i => 1 * u i + -1 * v i)). rewrite form_mix in *.
  assert (0 <= λ * (1 - λ)) by nra. nra.
Qed.

(** Jensen's inequality, from the tangent at the mean c. *)
Lemma convex M m μ (v : nat -> vector) : semidefinite M -> distribution m μ ->
  form M (fun i => Σ l < m, μ l * v l i) <= Σ l < m, μ l * form M (v l).
Proof.
  intros nonneg weights%weighted_mean. set (c := fun i => _).
  assert (slopes : Σ l < m, μ l * (1 * dot (v l) (M @ c) + 1 * dot (v l) (M ᵀ @ c)) = 2 * form M c).
  { rewrite (linear weights), <- !dot_total. fold c (form M c) (form (M ᵀ) c). rewrite form_transpose. ring. }
  enough (2 * form M c <= form M c + 1 * Σ l < m, μ l * form M (v l)) by lra.
  rewrite <- slopes. apply (mean_le_affine weights). intros l _.
  specialize (nonneg (fun i => 1 * v l i + -1 * c i)).
  rewrite form_mix, (dot_transpose c), (dot_comm (M ᵀ @ c)) in nonneg. lra.
Qed.

(** WᵀMW ⪰ I makes W injective, and so surjective: some mix of its columns and e is 0, and it must use e. *)
Lemma surjective W M : I ⪯ W ᵀ × M × W -> forall e, exists u, same (W @ u) e.
Proof.
  intros above e.
  destruct (underdetermined (S d) (fun i j => if j <=? d then W i j else e i)) as (x & (j & ? & nonzero) & solves).
  assert (mix : same (W @ x) (fun i => - x (S d) * e i)).
  { intros i ?. specialize (solves i ltac:(lia)).
    change (total (S (S d)) ?f) with (total (S d) f + f (S d)) in solves. cbv beta in solves.
    rewrite leb_correct_conv, (total_ext _ _ (fun j => W i j * x j)) in solves
      by (intros; rewrite ?leb_correct by lia; auto).
    unfold image, dot. lra. }
  destruct (Req_dec (x (S d)) 0) as [unused |].
  - destruct nonzero, (Nat.eq_dec j (S d)) as [-> |]; [auto |]. apply dot_zero; [| lia].
    specialize (above x). rewrite form_I, form_congruence, (form_dilate _ _ _ _ mix), unused in above. lra.
  - exists (fun j => / - x (S d) * x j). intros i ?. rewrite image_dilate, mix by auto. now field.
Qed.
End Forms.

Global Hint Rewrite @form_add @form_sub @form_scale @form_I @form_E @form_congruence @form_gram : forms.
