"""Other people's skeletons: recognising them, and moving motion onto and off them."""
