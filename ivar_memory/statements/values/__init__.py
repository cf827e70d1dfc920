"""Values and versions, as pages state them and as the code sets them."""
