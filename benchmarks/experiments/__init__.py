"""The experiments of Richardson, Halpern and De Sa (UAI 2023), and one on what a compromise is good for."""
