from django.urls import path

from apps.activity import views

app_name = "activity"

urlpatterns = [path("activity/", views.event_list, name="list")]
