"""The study of Geusebroek and Smeulders: five classes of scene, by the distribution of Gaussian derivatives."""
