"""Body and finger animation from speech."""
