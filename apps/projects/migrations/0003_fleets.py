import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_sources"),
    ]

    operations = [
        migrations.AddField(
            model_name="revision",
            name="hotfix_of",
            field=models.ForeignKey(
                help_text="For a hotfix: where it starts from.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="projects.revision",
            ),
        ),
    ]
