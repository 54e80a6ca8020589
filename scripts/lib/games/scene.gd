# For `godot --script`: draws a lit ball with its shadow, into the file "picture".
extends SceneTree

func _initialize():
	var camera = Camera3D.new()
	camera.position = Vector3(0, 0.5, 2)
	var sun = DirectionalLight3D.new()
	sun.rotation = Vector3(-0.9, 0.6, 0)
	sun.shadow_enabled = true
	var ball = MeshInstance3D.new()
	ball.mesh = SphereMesh.new()
	var ground = MeshInstance3D.new()
	ground.mesh = PlaneMesh.new()
	ground.position.y = -0.5
	for node in [camera, sun, ball, ground]:
		root.add_child(node)

	for frame in 4:
		await RenderingServer.frame_post_draw
	var file = FileAccess.open("res://picture", FileAccess.WRITE)
	file.store_buffer(root.get_texture().get_image().get_data())
	file.close()
	quit()
