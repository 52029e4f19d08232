from rest_framework import serializers

from apps.accounts.models import Grant, Role, Token, User
from apps.base.api.serializers import Body


class GrantSerializer(serializers.ModelSerializer[Grant]):
    user = serializers.CharField(source="user.username")
    project = serializers.CharField(source="project.name", allow_null=True)
    environment = serializers.CharField(source="environment.name", allow_null=True)

    class Meta:
        model = Grant
        fields = ["id", "user", "role", "project", "environment", "created_at"]


class NewGrant(Body):
    """With neither a project nor an environment, the role is for everything."""

    user = serializers.CharField()
    role = serializers.ChoiceField(Role.choices)
    project = serializers.CharField(default=None, allow_null=True)
    environment = serializers.CharField(default=None, allow_null=True)


class UserSerializer(serializers.ModelSerializer[User]):
    grants = GrantSerializer(many=True)

    class Meta:
        model = User
        fields = ["username", "email", "is_active", "is_superuser", "grants", "last_login", "date_joined"]


class NewUser(Body):
    username = serializers.CharField()
    password = serializers.CharField(
        required=False, trim_whitespace=False, help_text="Without one, the user acts through tokens alone."
    )
    email = serializers.EmailField(required=False, allow_blank=True)


class UserEdit(Body):
    password = serializers.CharField(required=False, trim_whitespace=False)
    email = serializers.EmailField(required=False, allow_blank=True)
    is_active = serializers.BooleanField(required=False)


class PasswordChange(Body):
    old_password = serializers.CharField(trim_whitespace=False)
    password = serializers.CharField(trim_whitespace=False)


class TokenSerializer(serializers.ModelSerializer[Token]):
    user = serializers.CharField(source="user.username")

    class Meta:
        model = Token
        fields = ["id", "name", "user", "created_at", "expires_at", "last_used_at"]


class CreatedTokenSerializer(TokenSerializer):
    token = serializers.SerializerMethodField(help_text="Shown only in this answer.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]

    def get_token(self, _: Token) -> str:
        return str(self.context["plain"])


class NewToken(Body):
    name = serializers.CharField()
    expires_at = serializers.DateTimeField(default=None, allow_null=True)
    user = serializers.CharField(required=False, help_text="Its owner, if not you. Only an admin may name another.")
