"""Forms made from the settings models. They gather values, and only the models check them."""
