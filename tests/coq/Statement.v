(** The certificate's theorem. This file is all that a reader must trust, and Coq checks the rest. *)
From Coq Require Export Reals List.
Open Scope R_scope.
Definition vector := nat -> R.  Definition matrix := nat -> nat -> R.

(** e = (θ − θ̂, w, 1) has entries 0 … d, [first] is e_0, [centre] is (θ̂, 0) and [D t] is D_t's diagonal.
    Ball b holds the entries whose [block] is b. An entry in no ball is never projected. *)
Class Problem := { d : nat; first : vector; T : nat; D : nat -> vector; states : nat; start : nat -> R;
  transitions : nat; source : nat -> nat; target : nat -> nat; chance : nat -> R; F : nat -> matrix;
  balls : nat; block : nat -> nat; centre : vector; radius : nat -> R }.
Class Certificate := { p : R; K : nat; knot : nat -> nat; P : nat -> nat -> matrix; a : nat -> R; h : nat -> R }.

(** Ordinary notation. Indices start at 0. Coq's [Rpower 0 y] is 1, where [0 ** y] is 0. *)
Fixpoint total m (f : nat -> R) := match m with O => 0 | S i => total i f + f i end.
Notation "'Σ' i < m , x" := (total m (fun i => x)) (at level 41, i name, m at level 9, x at level 41).
Notation "∀ i < m , X" := (forall i, lt i m -> X) (at level 200, i name, m at level 9).
Notation "∀ i ≤ m , X" := (forall i, le i m -> X) (at level 200, i name, m at level 9).
Definition indicator (b : bool) := if b then 1 else 0.
Definition exceeds x y := if Rlt_dec y x then true else false.
Definition distribution m μ := (∀ i < m, 0 <= μ i) /\ Σ i < m, μ i = 1.
Definition dot `{Problem} (u v : vector) := Σ i < (S d), u i * v i.
Definition power x y := if Rlt_dec 0 x then Rpower x y else 0.  Infix "**" := power (at level 30).
Definition add (A B : matrix) i j := A i j + B i j.             Infix "⊕" := add (at level 50, left associativity).
Definition sub (A B : matrix) i j := A i j - B i j.             Infix "⊖" := sub (at level 50, left associativity).
Definition scale c (A : matrix) i j := c * A i j.               Infix "•" := scale (at level 40, left associativity).
Definition transpose (A : matrix) i j := A j i.                 Notation "A 'ᵀ'" := (transpose A) (at level 20).
Definition image `{Problem} (A : matrix) v i := dot (A i) v.    Infix "@" := image (at level 35, right associativity).
Definition mul `{Problem} (A B : matrix) i j := dot (A i) (B ᵀ j).  Infix "×" := mul (at level 38, left associativity).
Definition form `{Problem} A v := dot v (A @ v).    Notation "A ⪯ B" := (forall v, form A v <= form B v) (at level 70).

Section Definitions.
Context {problem : Problem} {certificate : Certificate}.

(** The algorithm. A path lists the transitions taken, and [after] is what follows each update. *)
Definition I : matrix := fun i j => indicator (i =? j).
Definition H_ o (stepsizes : vector) : matrix := fun i j => I i j + stepsizes i * F o i j.
Definition C b : matrix := fun i j => indicator (block i =? b) * (I i j + centre i * I d j).
Definition norm_in b e := sqrt (dot (C b @ e) (C b @ e)).
Definition outside e b := andb (b <? balls) (exceeds (norm_in b e) (radius b)).
Definition inside e := negb (existsb (outside e) (seq 0 balls)).
Definition project e : vector := fun i => let b := block i in
  if outside e b then radius b / norm_in b e * (e i + centre i) - centre i else e i.
Definition update path t e := H_ (nth t path O) (D t) @ e.
Fixpoint run after path t : vector := match t with O => first | S t => after (update path t (run after path t)) end.
Definition projection_acts path := existsb (fun t => negb (inside (update path t (run project path t)))) (seq 0 T).
Definition average N t (e : nat -> vector) : vector := fun i => (Σ j < (t - N), e (N + j)%nat i) / INR (t - N).

(** Means over one transition from s, over the paths of m steps from s, and over whole runs. *)
Definition step_mean s x := Σ o < transitions, indicator (source o =? s) * chance o * x o.
Fixpoint path_mean m s (X : list nat -> R) :=
  match m with O => X nil | S m => step_mean s (fun o => path_mean m (target o) (fun rest => X (o :: rest))) end.
Definition mean X := Σ s < states, start s * path_mean T s X.
Definition Pr event := mean (fun path => indicator (event path)).
Definition well_posed := distribution states start /\ (∀ s < states, step_mean s (fun _ => 1) = 1)
  /\ (∀ o < transitions, 0 <= chance o /\ lt (target o) states)
  /\ first d = 1 /\ (forall t, D t d = 0) /\ le balls (block d) /\ ∀ b < balls, 0 <= radius b.

(** The check. [A k 0] and [A k 1] are P at the first and last steps of panel k. If n_k = 1, then λ = 0/0 = 0. *)
Definition E : matrix := fun i j => I d i * I d j.
Definition n_ k := (knot (S k) - knot k)%nat.
Definition Δ k s := / INR (n_ k) • (P (S k) s ⊖ P k s).
Definition A k i s := match i with O => P k s | _ => P (S k) s ⊖ Δ k s end.
Definition ψ δ := ((1 + δ) ** p - 1 - p * δ) / δ ^ 2.
Definition condition_P k s := forall v, 0 < dot v v -> 0 < form (P k s) v.
Definition condition_B k s b := exists κ, 0 <= κ /\ κ • (C b ᵀ × C b ⊖ radius b ^ 2 • E) ⪯ P k s ⊖ E.
Definition condition_J k s := P (S k) s ⪯ P k s.
Definition condition_S k lines (line : nat -> nat -> vector) := ∀ j < (n_ k), exists μ, distribution lines μ /\
  let λ := INR j / (INR (n_ k) - 1) in
  ∀ i ≤ d, D (knot k + j) i = Σ l < lines, μ l * ((1 - λ) * line l 0%nat i + λ * line l 1%nat i).
Definition condition_ψ M ψ_o := exists δ, ψ δ <= ψ_o /\
  (2 <= p /\ 0 < δ /\ M ⪯ δ • I  \/  p < 2 /\ (δ = -1 \/ -1 < δ < 0 /\ δ • I ⪯ M)).
Definition conditions_W_M k (ends : nat -> vector) s i j := exists W M Z ψ_,
  let Ā := / 2 • (A k i s ⊕ A k j s) in
  let ahead o i j := H_ o (ends i) ᵀ × (A k j (target o) ⊕ Δ k (target o)) × H_ o (ends i) in
  (* W *) I ⪯ W ᵀ × Ā × W /\ (∀ o < transitions, source o = s ->
            W ᵀ × (/ 2 • (ahead o i j ⊕ ahead o j i) ⊖ Ā) × W ⪯ M o
            /\ (∀ r ≤ d, ∀ c ≤ d, Z o r c + Z o c r = 2 * M o r c) /\ condition_ψ (M o) (ψ_ o)) /\
  (* M *) (fun r c => step_mean s (fun o => (M o ⊕ ψ_ o / p • Z o ᵀ × Z o) r c))
            ⪯ a k • W ᵀ × (h k • E ⊖ (1 - 1 / p) • Ā) × W.
Definition checked := 1 < p /\ knot 0 = O /\ knot K = T /\ (∀ k < K, le (knot k) (knot (S k)) /\ 0 <= a k /\ 0 <= h k)
  /\ (∀ k ≤ K, ∀ s < states, condition_P k s /\ ∀ b < balls, condition_B k s b)
  /\ (∀ k < K, n_ k = O -> ∀ s < states, condition_J k s)
  /\ (∀ k < K, n_ k <> O -> exists lines line, condition_S k lines line /\
        ∀ l < lines, ∀ s < states, ∀ j ≤ 1, ∀ i ≤ j, conditions_W_M k (line l) s i j).
Definition q := (Σ s < states, start s * form (P 0 s) first ** p) + Σ k < K, INR (n_ k) * a k * h k ** p.

(** The claims. [panel K t] is the last k with t_k ≤ t, and [output] picks the last or the averaged iterate. *)
Fixpoint panel k t := match k with O => O | S j => if knot k <=? t then k else panel j t end.
Definition V t s e := let k := panel K t in form (P k s ⊕ INR (t - knot k) • Δ k s) e.
Definition drift := ∀ t < T, ∀ s < states, forall e, e d = 1 -> (* D *)
  step_mean s (fun o => V (S t) (target o) (H_ o (D t) @ e) ** p) <= V t s e ** p + a (panel K t) * h (panel K t) ** p.
Definition error_bounds (output : (nat -> vector) -> vector) := forall f f_max,
  (forall e, 0 <= f e) -> (forall e, e d = 1 -> inside e = true -> f e <= f_max) ->
  let error path := f (output (run project path)) in
  let exact := mean (fun path => f (output (run (fun e => e) path))) in
  mean error <= exact + f_max * q /\ forall ε, 0 < ε -> Pr (fun path => exceeds (error path) ε) <= exact / ε + q.
End Definitions.

Definition statement := forall (problem : Problem) (certificate : Certificate), well_posed -> checked -> q < 1 ->
  drift /\ Pr projection_acts <= q /\ ∀ t ≤ T, error_bounds (fun e => e t) /\ ∀ N < t, error_bounds (average N t).
