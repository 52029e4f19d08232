import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("clusters", "0002_live_nodes"),
        ("projects", "0003_fleets"),
    ]

    operations = [
        migrations.AddField(
            model_name="cluster",
            name="held_timezone",
            field=models.TextField(
                blank=True,
                help_text="The one that gates go by, while a change in its file waits for an admin.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="cluster",
            name="pinned_revision",
            field=models.ForeignKey(
                blank=True,
                help_text="Unset, it follows its project.",
                null=True,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="projects.revision",
            ),
        ),
        migrations.AddField(
            model_name="environment",
            name="approvals",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="How many people must approve. Unset: one, unless a cluster applies by itself.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="environment",
            name="author_counts",
            field=models.BooleanField(default=True, help_text="Whether those who made a change may approve it."),
        ),
        migrations.AddField(
            model_name="environment",
            name="times",
            field=models.JSONField(blank=True, default=dict, help_text="Its deploy `windows` and `freezes`."),
        ),
        migrations.AddField(
            model_name="instance",
            name="authors",
            field=models.JSONField(default=list, help_text="The ids of those who made its latest changes."),
        ),
    ]
