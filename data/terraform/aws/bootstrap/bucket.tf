resource "aws_s3_bucket" "bootstrap" {
  bucket = var.name

  tags = { Name = var.name }
}

resource "aws_s3_bucket_public_access_block" "bootstrap" {
  bucket = aws_s3_bucket.bootstrap.id

  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_object" "staged" {
  for_each = var.objects

  bucket                 = aws_s3_bucket_public_access_block.bootstrap.bucket
  key                    = each.key
  source                 = each.value
  server_side_encryption = "AES256"

  # An object takes only ten tags, and goes with its bucket.
  override_provider {
    default_tags {
      tags = {}
    }
  }
}
